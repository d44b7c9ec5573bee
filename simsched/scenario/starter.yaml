# A simsched scenario. `simsched run` on this file prints a summary and writes a timing table and a Gantt chart.
# docs/reference/scenario.md lists every key.

name: Nightly warehouse
timezone: Europe/Berlin
start: 2027-01-04               # the first day to simulate
days: 7

pools:                          # slots that tasks share
  etl: 2

calendars:
  workdays: {weekdays: [mon, tue, wed, thu, fri], except_holidays: DE}

defaults:                       # for every task that does not set these keys
  pool: etl

tasks:
  ingest:
    schedule: every 1h          # or: daily at 02:00, weekly on mon at 07:00, "*/15 * * * *"
    duration: 10m
    self_dependent: true        # each instance waits for the one before

  vendor_file:
    external: true              # happens elsewhere and takes no slot; its duration is how late it comes
    schedule: daily at 01:00
    duration: {min: 0s, max: 45m}

  orders:
    schedule: daily at 01:00
    duration: {p50: 50m, p95: 80m}    # random: half of all runs take under 50m, and 95% under 80m
    depends_on:
      - vendor_file
      - {task: ingest, cycle: previous}    # all of yesterday's instances

  customers:
    schedule: daily at 01:00
    duration: 2h
    failure_rate: 0.05
    retries: 2
    retry_delay: 5m
    repair_after: 1h            # if the retries fail too, the operator on call mends it

  backup:
    schedule: daily at 01:30
    duration: 90m
    priority: -1                # higher goes first; the default is 0

  report:                       # with no schedule, it follows its first upstream task
    depends_on: [orders, customers]
    calendar: workdays
    duration: 40m
    deadline: "06:00"
    margin: 30m                 # ending after 05:30 counts as at risk

# What if? Remove the # from one of these blocks and run it again.
#
# changes:
#   - {tasks: "*", scale_duration: 1.3}
#
# events:
#   - {at: 2027-01-06 00:30, do: outage, for: 3h}
