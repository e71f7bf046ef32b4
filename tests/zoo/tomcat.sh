# shellcheck shell=bash
# For the subjects that run Tomcat.

# install_tomcat < WEB_XML_BODY
install_tomcat() {
  from_debian tomcat10 openjdk-17-jdk-headless "$@"
  mkdir -p conf logs temp webapps/ROOT/WEB-INF/{lib,classes}
  cp /usr/share/tomcat10/etc/{web.xml,context.xml,catalina.properties,logging.properties} conf/
  cat > conf/server.xml << END
<Server port="-1">
  <Listener className="org.apache.catalina.core.JreMemoryLeakPreventionListener"/>
  <Listener className="org.apache.catalina.core.ThreadLocalLeakPreventionListener"/>
  <Service name="Catalina">
    <Connector address="127.0.0.1" port="$PORT"/>
    <Engine name="Catalina" defaultHost="localhost"><Host name="localhost" appBase="webapps" autoDeploy="true"/></Engine>
  </Service>
</Server>
END
  echo "<web-app xmlns=\"https://jakarta.ee/xml/ns/jakartaee\" version=\"6.0\">$(cat)</web-app>" > webapps/ROOT/WEB-INF/web.xml
}

# install_shop MINUTES: a page that fills a session, which lasts that long.
install_shop() {
  install_tomcat curl <<< "<session-config><session-timeout>$1</session-timeout></session-config>"
  cat > webapps/ROOT/index.jsp << 'END'
<%@ page import="java.util.*" %><%
  List<String> seen = new ArrayList<>();
  for (int i = 0; i < 100; i++) seen.add("product-" + i + "-" + request.getParameter("n") + "-recommended-for-this-visitor-by-the-ranking-service");
  session.setAttribute("recommendations", seen);
%>ok
END
}

# run_tomcat JVM_OPTION...
run_tomcat() {
  rm -rf work
  CATALINA_HOME=/usr/share/tomcat10 CATALINA_BASE=$PWD CATALINA_OPTS="$*" exec /usr/share/tomcat10/bin/catalina.sh run
}
