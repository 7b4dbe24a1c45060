# Add to .gitlab-ci.yml. See docs/pull-requests.md.
plan:
  image: node:22-alpine
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - apk add --no-cache curl git helm
    - npm install --global "$KPLAN_PACKAGE"
    - git fetch --depth 1 origin "+$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/remotes/origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
  script:
    - |
      # The target branch's rules, so that a merge request cannot switch off its own check. It need not have any.
      config=$(mktemp)
      git show "origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:./kplan.yaml" > "$config" || true
      KUBECONFIG="$READ_ONLY_KUBECONFIG" kplan --config "$config" --out plan.json --fail-on loses-data \
        helm upgrade --install shop ./chart --namespace shop
  # This runs after a predicted failure or a tripped gate too: that is when the comment matters most.
  after_script:
    - |
      if [ -f plan.json ]; then
        kplan show plan.json -o markdown --max-size 500000 > comment.md || [ -s comment.md ]
        kplan show plan.json -o html > plan.html || [ -s plan.html ]
      else
        echo '### No plan could be made. See the log of the job.' > comment.md
      fi
      curl --fail --silent --show-error --output /dev/null \
        --header "PRIVATE-TOKEN: $COMMENT_TOKEN" --data-urlencode body@comment.md \
        "$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
  artifacts:
    when: always
    expose_as: plan
    paths: [plan.html, plan.json]

deploy:
  image: node:22-alpine
  environment: production
  resource_group: production
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  before_script:
    - apk add --no-cache curl git helm jq
    - npm install --global "$KPLAN_PACKAGE"
    - git fetch --depth 1 origin "$CI_COMMIT_BEFORE_SHA"
    - |
      # The approved plan is that of the merge request's last pipeline.
      api() { curl --fail --silent --show-error --location --header "PRIVATE-TOKEN: $COMMENT_TOKEN" "$CI_API_V4_URL/projects/$CI_PROJECT_ID/$1"; }
      request=$(api "repository/commits/$CI_COMMIT_SHA/merge_requests" | jq -e '.[0].iid')
      pipeline=$(api "merge_requests/$request/pipelines" | jq -e '.[0].id')
      job=$(api "pipelines/$pipeline/jobs?scope=success" | jq -e 'map(select(.name == "plan"))[0].id')
      api "jobs/$job/artifacts/plan.json" > plan.json
  script:
    - |
      export KUBECONFIG="$DEPLOY_KUBECONFIG"
      # The rules that the plan was made with are those from before the merge.
      config=$(mktemp)
      git show "$CI_COMMIT_BEFORE_SHA:./kplan.yaml" > "$config" || true
      set -- helm upgrade --install shop ./chart --namespace shop
      kplan --config "$config" --as-deployer --expect plan.json --out exact.json "$@"
      "$@"
      kplan --config "$config" verify exact.json

# Add a nightly pipeline schedule for this one.
drift:
  image: node:22-alpine
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  before_script:
    - npm install --global "$KPLAN_PACKAGE"
  script:
    - KUBECONFIG="$READ_ONLY_KUBECONFIG" kplan drift --namespace shop --fail-on drift
