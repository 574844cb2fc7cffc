name: Plumbline
description: Reviews pull requests with your own model key, and pays only for new code.
branding:
  icon: check-circle
  color: blue

inputs:
  provider:
    description: The kind of provider, such as anthropic, openai, gemini or openai-compatible.
    default: anthropic
  model:
    description: cheap, default, deep, or a model id.
  api-key:
    description: The provider's key, from a secret.
  base-url:
    description: The provider's address, where it is not the usual one.
  strategy:
    description: solo, crosscheck, council or thermos.
  max-cost-usd:
    description: The most that one review may cost, in US dollars. 0 is no ceiling.
  fail-at:
    description: An open finding of this severity or above blocks. info, minor, major, critical or never.
  settings:
    description: Any other review settings, as TOML. Like the inputs above, they override .plumbline.toml.
  name:
    description: Keeps this job's check, summary and findings apart from those of another Plumbline job.
  trigger-phrase:
    description: A comment that holds this is meant for the reviewer.
    default: "@plumbline"
  signing-key:
    description: A secret of 20 characters or more that signs the ledger. By default the api-key does.
  binary:
    description: The path of a plumbline binary to run, in place of the one from this release.

outputs:
  outcome:
    description: complete, partial, skipped, failed or superseded. Empty if the event called for no review.
    value: ${{ steps.review.outputs.outcome }}
  conclusion:
    description: The check's conclusion, such as success or failure.
    value: ${{ steps.review.outputs.conclusion }}
  tier:
    description: S to F, for a complete review.
    value: ${{ steps.review.outputs.tier }}
  cost-usd:
    description: What this run's review cost. Empty if the model's price is unknown.
    value: ${{ steps.review.outputs.cost-usd }}
  tokens:
    description: The tokens that this run's review used.
    value: ${{ steps.review.outputs.tokens }}
  summary:
    description: The result as JSON, on one line. Past 100 KiB it is cut down; summary-file has it all.
    value: ${{ steps.review.outputs.summary }}
  summary-file:
    description: The path of a file that holds the whole result as JSON.
    value: ${{ steps.review.outputs.summary-file }}

runs:
  using: composite
  steps:
    - id: install
      if: inputs.binary == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/crates/cli/action/install.sh"'
      env:
        RELEASE: https://github.com/plumbline-dev/plumbline/releases/download/v0.1.0
    - id: review
      shell: bash
      run: exec "$BINARY" action
      env:
        BINARY: ${{ inputs.binary || steps.install.outputs.binary }}
        GITHUB_TOKEN: ${{ github.token }}
        INPUT_PROVIDER: ${{ inputs.provider }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_API_KEY: ${{ inputs.api-key }}
        INPUT_BASE_URL: ${{ inputs.base-url }}
        INPUT_STRATEGY: ${{ inputs.strategy }}
        INPUT_MAX_COST_USD: ${{ inputs.max-cost-usd }}
        INPUT_FAIL_AT: ${{ inputs.fail-at }}
        INPUT_SETTINGS: ${{ inputs.settings }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_TRIGGER_PHRASE: ${{ inputs.trigger-phrase }}
        INPUT_SIGNING_KEY: ${{ inputs.signing-key }}
