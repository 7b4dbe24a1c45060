# Copy to .github/workflows/plan.yml. See docs/pull-requests.md.
name: Plan

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

concurrency:
  group: ${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  KPLAN_PACKAGE: ${{ vars.KPLAN_PACKAGE }}

jobs:
  plan:
    # A fork's pull request gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          # The base branch too, for its kplan.yaml.
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: azure/setup-helm@v4
      - name: Install kplan
        run: npm install --global "$KPLAN_PACKAGE"

      - name: Plan
        env:
          READ_ONLY_KUBECONFIG: ${{ secrets.READ_ONLY_KUBECONFIG }}
        run: |
          export KUBECONFIG="$RUNNER_TEMP/kubeconfig"
          (umask 077 && printf '%s\n' "$READ_ONLY_KUBECONFIG" > "$KUBECONFIG")
          # The base branch's rules, so that a pull request cannot switch off its own check. It need not have any.
          git show "origin/$GITHUB_BASE_REF:./kplan.yaml" > "$RUNNER_TEMP/kplan.yaml" || true
          kplan --config "$RUNNER_TEMP/kplan.yaml" --out "$RUNNER_TEMP/plan.json" --fail-on loses-data \
            helm upgrade --install shop ./chart --namespace shop

      # These run after a predicted failure or a tripped gate too: that is when the comment matters most.
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: |
          cd "$RUNNER_TEMP"
          if [ -f plan.json ]; then
            kplan show plan.json -o markdown > comment.md || [ -s comment.md ]
            kplan show plan.json -o html > plan.html || [ -s plan.html ]
          else
            echo '### No plan could be made. See the log of the job.' > comment.md
          fi
          cat comment.md >> "$GITHUB_STEP_SUMMARY"
          gh pr comment "$PULL_REQUEST" --body-file comment.md --edit-last --create-if-none
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: plan
          path: ${{ runner.temp }}/plan.*
          if-no-files-found: ignore

  deploy:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    environment: production
    permissions:
      actions: read
      contents: read
      pull-requests: read
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          # The commit before the merge too, for the kplan.yaml that the plan was made with.
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: azure/setup-helm@v4
      - name: Install kplan
        run: npm install --global "$KPLAN_PACKAGE"

      - name: Fetch the approved plan
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          head=$(gh api "repos/$GITHUB_REPOSITORY/commits/$GITHUB_SHA/pulls" --jq '.[0].head.sha // error("no pull request")')
          run=$(gh run list --workflow plan.yml --event pull_request --commit "$head" --status success \
            --json databaseId --jq '.[0].databaseId // error("no plan has passed")')
          gh run download "$run" --name plan --dir "$RUNNER_TEMP"
      - name: Deploy
        env:
          DEPLOY_KUBECONFIG: ${{ secrets.DEPLOY_KUBECONFIG }}
          BEFORE: ${{ github.event.before }}
        run: |
          export KUBECONFIG="$RUNNER_TEMP/kubeconfig"
          (umask 077 && printf '%s\n' "$DEPLOY_KUBECONFIG" > "$KUBECONFIG")
          git show "$BEFORE:./kplan.yaml" > "$RUNNER_TEMP/kplan.yaml" || true
          set -- helm upgrade --install shop ./chart --namespace shop
          kplan --config "$RUNNER_TEMP/kplan.yaml" --as-deployer --expect "$RUNNER_TEMP/plan.json" \
            --out "$RUNNER_TEMP/exact.json" "$@"
          "$@"
          kplan --config "$RUNNER_TEMP/kplan.yaml" verify "$RUNNER_TEMP/exact.json"

  drift:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install kplan
        run: npm install --global "$KPLAN_PACKAGE"
      - name: Drift
        env:
          READ_ONLY_KUBECONFIG: ${{ secrets.READ_ONLY_KUBECONFIG }}
        run: |
          export KUBECONFIG="$RUNNER_TEMP/kubeconfig"
          (umask 077 && printf '%s\n' "$READ_ONLY_KUBECONFIG" > "$KUBECONFIG")
          kplan drift --namespace shop --fail-on drift -o markdown >> "$GITHUB_STEP_SUMMARY"
