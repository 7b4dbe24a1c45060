# For an Argo CD repository. Copy to .github/workflows/plan.yml. See docs/argocd.md.
name: Plan

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: ${{ github.ref }}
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
          # The base branch too.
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
          kplan argocd --base "origin/$GITHUB_BASE_REF" --fail-on loses-data,breaks-workload --out "$RUNNER_TEMP/plan.json"

      # This runs after a predicted failure or a tripped gate too: that is when the comment matters most.
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: |
          cd "$RUNNER_TEMP"
          if [ -f plan.json ]; then
            kplan show plan.json -o markdown > comment.md || [ -s comment.md ]
          else
            echo '### No plan could be made. See the log of the job.' > comment.md
          fi
          cat comment.md >> "$GITHUB_STEP_SUMMARY"
          gh pr comment "$PULL_REQUEST" --body-file comment.md --edit-last --create-if-none
