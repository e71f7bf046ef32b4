# shellcheck shell=bash disable=SC2034
# Tomcat loads an application again each minute, and a shutdown hook keeps each of its class loaders.

LIMIT=640M CAUSE='ApplicationShutdownHooks'

source "$ROOT/tests/zoo/tomcat.sh"

install() {
  install_tomcat libh2-java <<< '<absolute-ordering/><listener><listener-class>shop.Boot</listener-class></listener>'
  cp -L /usr/share/java/h2.jar webapps/ROOT/WEB-INF/lib/
  echo ok > webapps/ROOT/index.html
  cat > Boot.java << 'END'
package shop;
import jakarta.servlet.*;
public class Boot implements ServletContextListener {
  static java.sql.Connection db;
  public void contextInitialized(ServletContextEvent e) {
    try {
      db = new org.h2.Driver().connect("jdbc:h2:mem:shop", new java.util.Properties());
      db.createStatement().execute("create table item(id int primary key, name varchar); insert into item values (1, 'a'); select count(*) from item group by name");
    } catch (Exception x) { throw new RuntimeException(x); }
    Runtime.getRuntime().addShutdownHook(new Thread(() -> { try { db.close(); } catch (Exception x) {} }));  // the bug: never removed
  }
}
END
  javac -cp /usr/share/java/h2.jar:/usr/share/tomcat10/lib/servlet-api.jar -d webapps/ROOT/WEB-INF/classes Boot.java
}
serve() { run_tomcat -XX:+UseG1GC -Xmx192m -XX:MaxMetaspaceSize=256m -XX:TieredStopAtLevel=1; }
load() {
  request 60 '/index.html?n=' &
  while sleep $((60 / PACE)); do touch webapps/ROOT/WEB-INF/web.xml; done
}
