# shellcheck shell=bash disable=SC2034
# An ASP.NET Core service makes a cart for each request, which subscribes to a singleton's event and never unsubscribes.

LIMIT=512M CAUSE='PriceFeed\.Changed'

use_dotnet() {
  DOTNET_ROOT=$(conda_programs dotnet-8 dotnet-sdk=8 dotnet-aspnetcore=8)/../lib/dotnet
  export DOTNET_ROOT DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_EnableDiagnostics=0
}

install() {
  use_dotnet
  cat > Shop.cs << 'END'
using System;
using System.Linq;
using Microsoft.AspNetCore.Builder;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Logging;

var builder = WebApplication.CreateBuilder(args);
builder.Logging.SetMinimumLevel(LogLevel.Warning);
builder.Services.AddSingleton<PriceFeed>().AddScoped<Cart>();
var app = builder.Build();
app.MapGet("/orders/{id}", (string id, Cart cart) => cart.Fill(id));
app.Run();

record Line(string Sku, string Note);

class PriceFeed {
  public event Action Changed;
  public void Publish() => Changed?.Invoke();
}

class Cart {
  Line[] lines = [];
  public Cart(PriceFeed prices) => prices.Changed += () => lines = [];
  public Line[] Fill(string id) => lines = Enumerable.Range(0, 40).Select(n => new Line($"{id}-{n}", new string('x', 100))).ToArray();
}
END
  # The compiler is called by itself, since a project would ask a registry for packages.
  local references=("$DOTNET_ROOT"/packs/Microsoft.{NETCore,AspNetCore}.App.Ref/*/ref/*/*.dll)
  "$DOTNET_ROOT/dotnet" "$DOTNET_ROOT"/sdk/*/Roslyn/bincore/csc.dll -nologo -optimize "${references[@]/#/-r:}" Shop.cs -out:Shop.dll
  jq -n '{runtimeOptions: {framework: {name: "Microsoft.AspNetCore.App", version: "8.0.0"},
    configProperties: {"System.GC.Server": true}}}' > Shop.runtimeconfig.json
}
serve() { use_dotnet && exec "$DOTNET_ROOT/dotnet" Shop.dll --urls "http://127.0.0.1:$PORT"; }
load() { request 240 /orders/order-of-a-returning-customer-; }
