# A made-up bank at month end. Its core systems run under an Automic Schedule object, its payment feeds on
# schedulix timetables, and its warehouse by DataWorks' cycles. The scheduler is down for 100 minutes on the
# night of the close.
name: A bank's month end, with an outage
timezone: Europe/Vienna
start: 2027-04-29
days: 3

calendars:
  banking_days: {weekdays: [mon, tue, wed, thu, fri], except_holidays: AT}
  ultimo: {weekdays: [mon, tue, wed, thu, fri], except_holidays: AT, nth_of_month: [-1]}

pools:
  core: {slots: 3, windows: [{from: "08:00", to: "17:00", slots: 1, calendar: banking_days}]}
  warehouse: 2

syncs:
  accounts:                             # many may read the accounts, or one may post to them
    state: open
    value: 0
    actions:
      read: {if_state: open, add: 1}
      lock: {if_state: open, if_value: "= 0", state: locked}
      release: [{if_state: open, add: -1}, {if_state: locked, state: open}]

tasks:
  # Core banking: started by the Schedule object below.
  end_of_day:
    group: core
    syncs: {sync: accounts, start: lock, end: release, abend: release}
    max_runtime: {limit: {at: "02:00", day: 1}, kill: false, run: page_on_call}
    deadline: "03:00"
    steps:
      cut_off: {duration: 10m, pool: core}
      post_payments: {duration: 50m, pool: core, depends_on: cut_off}
      post_cards:
        duration: 35m
        pool: core
        depends_on: cut_off
        retries: 1
        retry_delay: 10m
        instances: [{scheduled: 2027-04-30 20:00, fails: 1}]
      accrue_interest: {duration: 40m, pool: core, depends_on: [post_payments, post_cards]}
      capitalise_interest: {duration: 70m, pool: {core: 2}, depends_on: accrue_interest, calendar: ultimo}
      charge_fees: {duration: 45m, pool: core, depends_on: accrue_interest, calendar: ultimo}
      roll_back: {duration: 20m, pool: core, depends_on: [{task: accrue_interest, needs: failure}]}
      balance: {duration: 20m, pool: core, depends_on: [accrue_interest, capitalise_interest, charge_fees]}
  statements:
    group: core
    duration: 2h
    pool: core
    syncs: &reads {sync: accounts, start: read, end: release, abend: release}
    deadline: "06:00"
  backup: {group: core, duration: 1h, pool: core, syncs: *reads}
  page_on_call: {group: operations, duration: 1m}

  # Payments: schedulix timetables.
  clearing_cycle:
    group: payments
    duration: 12m
    pool: core
    priority: 5
    deadline: 45m
    timetables:
      - name: daytime
        sub_schedules:
          - intervals: [{repeat: 2h}, {range_of_day: "08:00-16:00"}, {calendar_filter: banking_days}]
      - name: new_york
        timezone: America/New_York
        catch_up: all
        sub_schedules:
          - intervals: [{time_of_day: "17:30"}, {day_of_week: [mon, tue, wed, thu, fri]}]
  sanctions_screening:
    group: payments
    duration: 4m
    timetables: [{suspend_limit: 1h, sub_schedules: [{intervals: [{repeat: 30m}]}]}]

  # The warehouse: cycles and the dependencies between them.
  load_transactions: {group: warehouse, schedule: every 1h from 00:10, duration: 12m, pool: warehouse, self_dependent: true}
  extract_ledger:
    group: warehouse
    schedule: daily at 00:30
    duration: 45m
    pool: warehouse
    syncs: *reads
    depends_on: [{task: end_of_day, offset: 0s}]
  risk_positions:
    group: warehouse
    duration: 80m
    pool: warehouse
    depends_on: [extract_ledger, {task: load_transactions, cycle: previous}]
  liquidity_report: {group: warehouse, duration: 30m, pool: warehouse, depends_on: risk_positions, deadline: "03:15"}
  regulatory_return:
    group: warehouse
    schedule: monthly on 1 at 02:00
    duration: 150m
    pool: {warehouse: 2}
    depends_on: risk_positions
    deadline: "08:00"
    margin: 2h

schedule_objects:
  banking_day:
    turnaround: "07:00"
    entries:
      - {task: end_of_day, at: "20:00", calendar: banking_days}
      - {task: backup, at: "23:45", result_check: {run: page_on_call}}
      - {task: statements, at: "23:00", calendar: ultimo}

events:
  - {at: 2027-04-30 23:10, do: outage, for: 100m}
  - {at: 2027-05-01 01:15, do: resume, task: clearing_cycle}
  - {at: 2027-05-01 01:15, do: start_now, schedule_object: banking_day, task: backup}

expect:
  - {task: end_of_day, scheduled: "20:00", end: "22:00", automic_status: 1900 ENDED_OK}
  - {task: end_of_day/balance, scheduled: 2027-04-30 20:00, start: 2027-05-01 00:50}
  - {task: statements, scheduled: 2027-04-30 23:00, start: 2027-05-01 01:10}
  - {task: backup, scheduled: 2027-04-30 23:45, automic_status: 1941 ENDED_TIMEOUT}
  - {task: page_on_call, times: [2027-05-01 00:50]}
  - {task: clearing_cycle, scheduled: 2027-04-30 23:30, source: new_york, start: 2027-05-01 01:15}
  - {task: sanctions_screening, count: 2, status: missed}
  - {task: regulatory_return, scheduled: 2027-05-01 02:00, start: 2027-05-01 03:45, end: 2027-05-01 06:15}
