# `lastro serve` registers and runs these. For a work pool instead, from the project's root:
#   prefect work-pool create lastro --type process
#   prefect deploy --all --prefect-file deployments/prefect.yaml
#   prefect worker start --pool lastro
name: lastro

definitions:
  pool: &pool {name: lastro}
  in_turn: &in_turn {limit: 1, collision_strategy: ENQUEUE}
  skip_if_busy: &skip_if_busy {limit: 1, collision_strategy: CANCEL_NEW}

deployments:
  - name: credit
    description: Reads what is new in each source of a sources file, and applies it exactly once.
    entrypoint: flows.credit.update_credit
    concurrency_limit: *in_turn
    work_pool: *pool

  # These two have no limit: the store keeps a source to one run, and a client's updates to one sender.
  - name: credit-source
    description: The credit update for the sources in `only`, beside the runs of other sources.
    entrypoint: flows.credit.update_credit
    work_pool: *pool

  - name: credit-deliver
    description: Sends the queued updates, beside any other run that is sending them.
    entrypoint: flows.credit.deliver_credit
    work_pool: *pool

  - name: credit-backfill
    description: Reads a past window of each source, and leaves the checkpoints alone.
    entrypoint: flows.credit.backfill_credit
    concurrency_limit: *in_turn
    work_pool: *pool

  - name: credit-replay
    description: Tries rejected rows and stuck updates again, and releases what is held.
    entrypoint: flows.credit.replay_credit
    concurrency_limit: *in_turn
    work_pool: *pool

  - name: credit-undo
    description: Takes back what one run posted, with compensating entries.
    entrypoint: flows.credit.undo_credit
    concurrency_limit: *in_turn
    work_pool: *pool

  - name: research
    description: Answers a market question in Portuguese with data from Brapi, Tavily, Serper and Banco Central.
    entrypoint: flows.research.research_market
    work_pool: *pool

  - name: research-batch
    description: Answers a list of market questions in one run, and makes equal calls once.
    entrypoint: flows.research.research_batch
    work_pool: *pool

  - name: browser
    description: Carries an instruction or a plan out in a real browser, and reports only what it verified.
    entrypoint: flows.browser.run_browser_session
    concurrency_limit: {limit: 2, collision_strategy: ENQUEUE}
    work_pool: *pool

  - name: ledger
    description: Turns a chat message in Portuguese into ledger entries, or asks for what is missing.
    entrypoint: flows.ledger.record_entry
    work_pool: *pool

  # `lastro serve` turns these two schedules on once there is something saved for them.
  - name: credit-hourly
    description: Runs the credit update on the sources file that the Lastro Credit Schedule block names.
    entrypoint: flows.scheduled.update_saved_sources
    concurrency_limit: *skip_if_busy
    schedules:
      - {slug: hourly, cron: "0 * * * *", timezone: America/Sao_Paulo, active: false}
    work_pool: *pool

  - name: research-watchlist
    description: Researches the tickers and questions of the Lastro Watchlist block.
    entrypoint: flows.scheduled.research_watchlist
    concurrency_limit: *skip_if_busy
    schedules:
      - {slug: trading-hours, cron: "15 10-17 * * 1-5", timezone: America/Sao_Paulo, active: false}
    work_pool: *pool

  - name: clean-up
    description: Deletes old runs, cache entries and evidence.
    entrypoint: flows.upkeep.clean_up
    concurrency_limit: *skip_if_busy
    schedules:
      - {slug: daily, cron: "30 3 * * *", timezone: America/Sao_Paulo}
    work_pool: *pool

  # `lastro serve` watches for alerts itself, and leaves this schedule off.
  - name: alerts
    description: Looks for failures, spent quotas, open breakers, held batches and silent sources.
    entrypoint: flows.upkeep.check_alerts
    concurrency_limit: *skip_if_busy
    schedules:
      - {slug: every-five-minutes, cron: "*/5 * * * *", timezone: America/Sao_Paulo}
    work_pool: *pool
