# shellcheck shell=bash disable=SC2034
# A Rails controller subscribes to notifications for each request and never unsubscribes, in each of two workers. Each
# block keeps its request's records.

LIMIT=640M CAUSE='subscribers'

install() {
  # These are the parts of Debian's `rails` that need no JavaScript tools.
  from_debian puma ruby-railties ruby-actionpack ruby-activerecord ruby-sqlite3
  cat > config.ru << 'END'
ENV['DATABASE_URL'] = 'sqlite3:shop.db'
require 'rails'
require 'active_record/railtie'
require 'action_controller/railtie'
class Shop < Rails::Application
  config.root = Dir.pwd
  config.eager_load = config.cache_classes = true
  config.logger = Logger.new(nil)
  config.secret_key_base = 'test'
  routes.append { get '/products/:page' => 'products#index' }
end
Shop.initialize!
class Product < ActiveRecord::Base; end
class ProductsController < ActionController::Base
  def index
    products = Product.limit(40).to_a
    ActiveSupport::Notifications.subscribe('restock.shop') { products.each(&:reload) } # the bug: once for each request
    render json: products
  end
end
Product.connection.create_table(:products, force: true) { |table| table.string :name, :description }
Product.insert_all(Array.new(40) { |n| { name: "product #{n}", description: 'hand made ' * 20 } })
run Shop
END
}
serve() { exec puma -e production -w 2 --preload -t 2:4 -b "tcp://127.0.0.1:$PORT" config.ru; }
load() { request 120 /products/; }
