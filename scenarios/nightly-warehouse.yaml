# A made-up retailer's data warehouse: files and extracts come in overnight, are cleaned and modelled,
# and feed reports that people expect at breakfast.
name: Nightly warehouse
description: A week of a made-up retailer's batch, with three pools and seven deadlines.
timezone: Europe/Berlin
start: 2027-01-25
days: 7

calendars:
  workdays: {weekdays: [mon, tue, wed, thu, fri], except_holidays: DE}
  month_end: {weekdays: [mon, tue, wed, thu, fri], except_holidays: DE, nth_of_month: [-1]}

pools:
  etl: 3
  source_db:                            # the shop's database takes one reader while the shops are open
    slots: 2
    windows: [{from: "08:00", to: "20:00", slots: 1}]
  gpu: 1

defaults: {pool: etl, retries: 2, retry_delay: 5m, repair_after: 1h}

tasks:
  # Files from outside. The duration is how late they come.
  card_settlements: {group: vendors, external: true, schedule: daily at 01:00, duration: {p50: 20m, p95: 90m}}
  carrier_tracking: {group: vendors, external: true, schedule: daily at 00:30, duration: {p50: 10m, p95: 40m}}
  exchange_rates: {group: vendors, external: true, schedule: daily at 00:15, duration: {min: 1m, max: 15m}}

  clicks: {group: ingest, schedule: every 1h from 00:05, duration: {p50: 9m, p95: 16m}, self_dependent: true}
  stock_levels: {group: ingest, schedule: every 2h from 00:40, duration: {p50: 5m, p95: 9m}, pool: source_db}
  extract_orders:
    group: ingest
    schedule: daily at 00:30
    duration: {p50: 45m, p95: 70m}
    pool: {source_db: 1, etl: 1}
    failure_rate: 0.05
    priority: 5
  extract_customers: {group: ingest, schedule: daily at 00:30, duration: {p50: 25m, p95: 35m}, pool: {source_db: 1, etl: 1}}
  extract_products: {group: ingest, schedule: daily at 00:30, duration: {p50: 12m, p95: 18m}, pool: {source_db: 1, etl: 1}}
  extract_returns: {group: ingest, schedule: daily at 00:30, duration: {p50: 15m, p95: 25m}, pool: {source_db: 1, etl: 1}}
  extract_campaigns: {group: ingest, schedule: daily at 01:00, duration: {p50: 20m, p95: 45m}, failure_rate: 0.1}
  load_settlements: {group: ingest, depends_on: card_settlements, duration: {p50: 15m, p95: 22m}, priority: 5}
  load_shipments: {group: ingest, depends_on: carrier_tracking, duration: {p50: 18m, p95: 30m}}

  clean_orders: {group: model, depends_on: [extract_orders, exchange_rates], duration: {p50: 35m, p95: 50m}, priority: 5}
  clean_customers: {group: model, depends_on: extract_customers, duration: {p50: 20m, p95: 30m}}
  sessions:
    group: model
    schedule: daily at 00:30
    depends_on: [{task: clicks, cycle: previous}]
    duration: {p50: 70m, p95: 100m}
    pool: {etl: 2}
  dim_customer: {group: model, depends_on: clean_customers, duration: {p50: 25m, p95: 35m}, self_dependent: true}
  dim_product: {group: model, depends_on: extract_products, duration: {p50: 10m, p95: 14m}}
  fact_sales:
    group: model
    depends_on: [clean_orders, dim_customer, dim_product]
    duration: {p50: 55m, p95: 80m}
    pool: {etl: 2}
    priority: 5
  fact_returns: {group: model, depends_on: [extract_returns, fact_sales], duration: {p50: 20m, p95: 30m}}
  fact_shipments: {group: model, depends_on: [load_shipments, clean_orders], duration: {p50: 30m, p95: 45m}}
  fact_stock:
    group: model
    schedule: daily at 01:00
    depends_on: [{task: stock_levels, cycle: previous}, dim_product]
    duration: {p50: 25m, p95: 35m}

  reconcile_payments: {group: finance, depends_on: [load_settlements, fact_sales], duration: {p50: 30m, p95: 50m}, priority: 5}
  revenue: {group: finance, depends_on: [fact_sales, fact_returns], duration: {p50: 20m, p95: 28m}, priority: 5}
  post_to_ledger:
    group: finance
    depends_on: [revenue, reconcile_payments]
    duration: {p50: 15m, p95: 20m}
    calendar: workdays
    priority: 5
    deadline: "06:00"
    margin: 20m
  close_month:
    group: finance
    depends_on: post_to_ledger
    duration: {p50: 80m, p95: 110m}
    calendar: month_end
    deadline: "09:00"

  attribution: {group: marketing, depends_on: [sessions, extract_campaigns, fact_sales], duration: {p50: 45m, p95: 75m}}
  segments: {group: marketing, depends_on: [dim_customer, fact_sales], duration: {p50: 30m, p95: 40m}}
  newsletter_list: {group: marketing, depends_on: segments, duration: {p50: 8m, p95: 12m}, deadline: "08:00"}

  features: {group: science, depends_on: [sessions, fact_sales, dim_customer], duration: {p50: 40m, p95: 60m}}
  train_recommender:
    group: science
    schedule: weekly on sun at 03:00
    depends_on: features
    duration: {p50: 4h, p95: 5h}
    pool: gpu
  recommendations: {group: science, depends_on: features, duration: {p50: 35m, p95: 45m}, pool: gpu, deadline: "08:00"}
  demand_forecast: {group: science, depends_on: [fact_sales, fact_stock], duration: {p50: 50m, p95: 70m}, pool: gpu}
  replenishment:
    group: supply
    depends_on: demand_forecast
    duration: {p50: 20m, p95: 30m}
    priority: 3
    deadline: "06:30"
    margin: 20m
  delivery_promises: {group: supply, depends_on: [fact_shipments, fact_stock], duration: {p50: 15m, p95: 25m}}

  sales_dashboard:
    group: reports
    schedule: daily at 05:00
    depends_on: [revenue, attribution]
    duration: {p50: 15m, p95: 22m}
    deadline: "07:00"
    margin: 20m
  store_reports: {group: reports, schedule: daily at 05:00, depends_on: [fact_sales, fact_stock], duration: {p50: 40m, p95: 55m}, deadline: "07:30"}
  board_pack: {group: reports, schedule: weekly on mon at 06:00, depends_on: [revenue, segments], duration: {p50: 25m, p95: 35m}}

  data_quality: {group: upkeep, schedule: daily at 02:00, depends_on: [clean_orders, clean_customers], duration: {p50: 40m, p95: 60m}}
  backup: {group: upkeep, schedule: daily at 02:00, duration: {p50: 75m, p95: 90m}, priority: -1}
  compact_tables: {group: upkeep, schedule: weekly on sat at 14:00, duration: {p50: 3h, p95: 4h}, pool: {etl: 3}}

changes:
  - {group: finance, scale_duration: 1.8, calendar: month_end}
  - {tasks: "*", scale_duration: {p50: 1, p95: 1.2}}   # on a bad night everything is slow together

expect:                                                # what holds whatever is drawn; `simsched check` tests it
  - {task: close_month, count: 1, status: succeeded}
  - {task: post_to_ledger, count: 2, status: dry_run}
  - {task: fact_sales, scheduled: "00:30", waits_for: {clean_orders: "00:30", dim_customer: "00:30", dim_product: "00:30"}}
  - {pool: etl, peak: 3}
