# Runs Doorstep's due work every hour on GitHub Actions. See docs/tunnel.md.
# Copy it to .github/workflows/ in a private copy of this repository: the log names your searches.
name: Doorstep
on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:
permissions:
  contents: read
concurrency:
  group: doorstep
jobs:
  run:
    runs-on: ubuntu-latest
    timeout-minutes: 50
    steps:
      - uses: actions/checkout@v4
      - run: pipx install uv
      - run: uv sync --extra cluster
      - name: Do what is due
        # A runner keeps no files. Without these two, each run would start empty and be thrown away.
        run: |
          : "${DOORSTEP_DATABASE_URL:?Set the secret DATABASE_URL}" "${DOORSTEP_RAW_URL:?Set the secret RAW_URL}"
          uv run --no-sync doorstep run
        env:
          DOORSTEP_DATABASE_URL: ${{ secrets.DATABASE_URL }} # postgresql://user:password@host/database
          DOORSTEP_RAW_URL: ${{ secrets.RAW_URL }} # s3://bucket/prefix
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          AWS_REGION: eu-west-1
          # AWS_ENDPOINT: https://s3.example.com # for a store other than Amazon's
          # Kept up to date by `doorstep tunnel`. Not HTTPS_PROXY: alerts and S3 must go out directly.
          DOORSTEP_NETWORK__PROXY: ${{ secrets.PROXY_URL }}
