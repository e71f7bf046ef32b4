# shellcheck shell=bash disable=SC2034
# A Netty handler's error path never releases a pooled direct buffer.

LIMIT=512M CAUSE='PoolChunk|PoolArena'

jars=$(printf '/usr/share/java/%s.jar:' netty-{common,buffer,transport,resolver,codec,codec-http,handler} jctools-core).

install() {
  from_debian openjdk-17-jdk-headless libnetty-java
  cat > Api.java << 'END'
import io.netty.bootstrap.*; import io.netty.buffer.*; import io.netty.channel.*; import io.netty.channel.nio.*;
import io.netty.channel.socket.nio.*; import io.netty.handler.codec.http.*;
public class Api extends SimpleChannelInboundHandler<FullHttpRequest> {
  static final byte[] PAGE = new byte[65536];
  protected void channelRead0(ChannelHandlerContext c, FullHttpRequest r) {
    ByteBuf page = c.alloc().directBuffer(PAGE.length).writeBytes(PAGE);
    boolean bad = r.uri().endsWith("0") || r.uri().endsWith("5");
    var out = new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, bad ? HttpResponseStatus.NOT_FOUND : HttpResponseStatus.OK, bad ? Unpooled.EMPTY_BUFFER : page);  // the bug
    HttpUtil.setContentLength(out, out.content().readableBytes());
    c.writeAndFlush(out);
  }
  public static void main(String[] a) throws Exception {
    new ServerBootstrap().group(new NioEventLoopGroup(2)).channel(NioServerSocketChannel.class).childHandler(new ChannelInitializer<Channel>() {
      protected void initChannel(Channel c) { c.pipeline().addLast(new HttpServerCodec(), new HttpObjectAggregator(65536), new Api()); }
    }).bind("127.0.0.1", Integer.parseInt(a[0])).sync();
  }
}
END
  javac -cp "$jars" Api.java
}
serve() { exec java -XX:+UseG1GC -Xmx96m -XX:MaxDirectMemorySize=320m -cp "$jars" Api "$PORT"; }
load() { request 300 '/page?n='; }
