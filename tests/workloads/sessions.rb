# A paced service that keeps something from each request, and makes over ten times as much garbage.
#
#   sessions.rb SHAPE KIB_PER_SECOND SECONDS [ENTRIES]
#
# With ENTRIES it is the healthy twin: its collection is full from the start, and drops as much as it gains. It prints
# the time and the bytes of the leaked type so far, by Ruby's own count. $WORKERS forked processes share the work. Every
# key and value holds $SECRET, which no report may show.

require 'objspace'
require 'set'

SECRET = ENV.fetch('SECRET', 'hunter2')
TICK_SECONDS = 0.05
GARBAGE_FACTOR = Integer(ENV.fetch('GARBAGE_FACTOR', 12))
# Some requests are slow, so that their garbage grows old and waits for a major collection.
SLOW_REQUESTS_ONE_IN = 8
SLOW_REQUESTS = 2000
# The agent runs through 40,000 links of a chain at most.
TEXT_BYTES = { 'large' => 100_000, 'chain' => 8000 }.freeze

module Shop
  SESSIONS = {}
  TENANTS = Object.new
  LOG = +''
  Line = Struct.new(:sku, :note)
  Link = Struct.new(:text, :older)

  class Order
    @@all = []

    def self.all = @@all

    def initialize(number)
      @number = number
      @state = :new
      @items = @paid = @note = @coupon = @street = @town = @country = @phone = @weight = @price = @tax = nil
    end
  end

  class Audit
    attr_accessor :records, :newest

    def initialize
      @records = []
    end
  end

  @audit = Audit.new
  @jobs = Queue.new
  class << self
    attr_reader :audit, :jobs
  end
end

$seen = Set.new
$listeners = []

def text_of(number, length) = "#{SECRET}-#{number}-".ljust(length, 'x')

def size_of(*objects) = objects.sum { |object| ObjectSpace.memsize_of(object) }

def new_filter
  known = []
  ->(text) { known << text }
end
FILTER = new_filter

def listener_for(page) = proc { page }

class Worker
  def initialize(shape)
    @shape = shape
    @replies = []
    @in_flight = []
    @requests = 0
  end

  def run(rate, seconds, entries)
    backlog = []
    entries.times { |number| keep(number, backlog) }
    number = entries
    kept = 0
    started = Time.now
    while (elapsed = Time.now - started) < seconds
      before = kept
      while kept < rate * elapsed
        kept += keep(number, backlog)
        (@shape == 'instances' ? Shop::Order.all : Shop::SESSIONS).shift if entries.positive?
        number += 1
      end
      make_garbage(GARBAGE_FACTOR * (kept - before))
      yield entries.positive? ? 0 : kept
      sleep TICK_SECONDS
    end
  end

  private

  # Gives the bytes of the leaked type that it has added.
  def keep(number, backlog)
    return size_of(Shop::Order.all.push(Shop::Order.new(number)).last) if @shape == 'instances'

    text = text_of(number, TEXT_BYTES.fetch(@shape, 1000))
    case @shape
    when 'strings', 'large'
      key = text_of(number, 24).freeze
      Shop::SESSIONS[key] = text
      return size_of(key, text)
    when 'buffer'
      Shop::LOG << text
      return text.bytesize
    when 'shared' then Shop.audit.records << Shop::Line.new(text.dup, text.dup)
    when 'records' then Shop.audit.records << { id: number, a: 1, b: 2, c: 3, d: 4, e: 5, f: 6, g: 7, page: text }
    when 'chain' then Shop.audit.newest = Shop::Link.new(text, Shop.audit.newest)
    when 'queue' then Shop.jobs << text
    when 'set' then $seen << text.freeze
    when 'listeners' then $listeners << listener_for(text)
    when 'closure' then FILTER.call(text)
    when 'local' then backlog << text
    when 'running' then @replies << text
    when 'thread' then (Thread.current[:trail] ||= []) << text
    when 'keyed' then tenant_pages << text
    else abort "there is no shape #{@shape}"
    end
    @shape == 'shared' ? size_of(text_of(number, 1000)) + 2 * size_of(text) : size_of(text)
  end

  def tenant_pages
    name = "@#{SECRET}"
    Shop::TENANTS.instance_variable_get(name) || Shop::TENANTS.instance_variable_set(name, [])
  end

  def make_garbage(bytes)
    (bytes / 4000).times do
      page = text_of(@requests += 1, 4000)
      @in_flight[@requests / SLOW_REQUESTS_ONE_IN % SLOW_REQUESTS] = [page] if (@requests % SLOW_REQUESTS_ONE_IN).zero?
    end
  end
end

$stdout.sync = true
shape, kib, seconds, entries = ARGV
workers = Integer(ENV.fetch('WORKERS', 1))
serve = lambda do |index|
  Worker.new(shape).run(Float(kib) * 1024 / workers, Float(seconds), entries.to_i / workers) do |kept|
    puts format('%.3f %d', Time.now.to_f, kept * workers) if index.zero?
  end
end
if workers == 1
  serve.call(0)
else
  workers.times { |index| fork { serve.call(index) } }
  Process.waitall
end
