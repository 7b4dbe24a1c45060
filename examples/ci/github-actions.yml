# Copy to .github/workflows/plan.yml. See docs/pull-requests.md.
name: Plan

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: plan-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  plan:
    # A fork's pull request gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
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
        env:
          KPLAN_PACKAGE: ${{ vars.KPLAN_PACKAGE }}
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
          path: ${{ runner.temp }}/plan.html
          if-no-files-found: ignore
