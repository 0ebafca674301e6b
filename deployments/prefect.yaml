# From the project's root:
#   prefect work-pool create lastro --type process
#   prefect deploy --all --prefect-file deployments/prefect.yaml
#   prefect worker start --pool lastro
name: lastro

deployments:
  - name: credit
    description: Reads what is new in each source of a sources file, and applies it exactly once.
    entrypoint: flows.credit.update_credit
    work_pool:
      name: lastro

  - name: credit-backfill
    description: Reads a past window of each source, and leaves the checkpoints alone.
    entrypoint: flows.credit.backfill_credit
    work_pool:
      name: lastro

  - name: credit-replay
    description: Tries rejected rows and stuck updates again, and releases what is held.
    entrypoint: flows.credit.replay_credit
    work_pool:
      name: lastro

  - name: research
    description: Answers a market question in Portuguese with data from Brapi, Tavily, Serper and Banco Central.
    entrypoint: flows.research.research_market
    work_pool:
      name: lastro

  - name: research-batch
    description: Answers a list of market questions in one run, and makes equal calls once.
    entrypoint: flows.research.research_batch
    work_pool:
      name: lastro

  - name: browser
    description: Carries an instruction or a plan out in a real browser, and reports only what it verified.
    entrypoint: flows.browser.run_browser_session
    work_pool:
      name: lastro

  - name: ledger
    description: Turns a chat message in Portuguese into ledger entries, or asks for what is missing.
    entrypoint: flows.ledger.record_entry
    work_pool:
      name: lastro
