name: Plumbline

on:
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review, edited, unlabeled]
  issue_comment:
    types: [created]
  pull_request_review_comment:
    types: [created]
  pull_request_review:
    types: [submitted]
  issues:
    types: [opened]

permissions:
  contents: read
  pull-requests: write
  checks: write
  issues: write # Only to answer a mention on an issue.

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # Spares a runner for comments that ask nothing of the reviewer.
    if: >-
      github.event_name == 'pull_request'
      || github.event.comment.in_reply_to_id
      || contains(github.event.comment.body || github.event.review.body, '/review')
      || contains(github.event.comment.body || github.event.review.body || github.event.issue.body, '@plumbline')
    # Runs on one pull request take turns, because each starts from what the last one saved.
    concurrency:
      group: plumbline-${{ github.event.pull_request.number || github.event.issue.number || github.run_id }}
    steps:
      - uses: plumbline-dev/plumbline@v0.1.0
        with:
          provider: anthropic
          model: default
          api-key: ${{ secrets.ANTHROPIC_API_KEY }}
