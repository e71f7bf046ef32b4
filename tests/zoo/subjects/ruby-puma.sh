# shellcheck shell=bash disable=SC2034
# A Sinatra application under Puma keeps each order in a constant.

LIMIT=512M CAUSE='Shop::ORDERS'

install() {
  from_debian puma ruby-sinatra
  cat > config.ru << 'END'
require 'sinatra/base'
require 'json'
class Shop < Sinatra::Base
  Line = Struct.new(:sku, :note)
  ORDERS = {}
  get('/orders/:id') { (ORDERS[params[:id]] ||= Array.new(40) { |n| Line.new("#{params[:id]}-#{n}", 'gift wrap ' * 12) }).size.to_s }
end
run Shop
END
}
serve() { exec puma -e production -w 2 -t 2:4 -b "tcp://127.0.0.1:$PORT" config.ru; }
load() { request 240 /orders/order-of-a-returning-customer-; }
