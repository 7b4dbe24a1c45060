# Prints the exit code of each command. It runs in a copy of examples/, where the release shop is installed.
try() {
  kplan "$@" >/dev/null 2>&1 </dev/null
  echo "$? $*"
}
upgrade='helm upgrade shop shop -f release-2.yaml'

try $upgrade --detailed-exitcode --out saved.json --timeout 2m
try --detailed-exitcode helm upgrade shop shop
try --fail-on delete,warning --mode three-way $upgrade
try --fail-on loses-data,widens-rbac,exposes-service,orphan,replace,drift,unverified,warning $upgrade
try --fail-on restarts-pods --three-way-merge -o table $upgrade
try --fail-on delete --only-kind Deployment --mode source $upgrade
try --fail-on create --contexts '*' --concurrency 2 $upgrade
try --fail-on update --ignore-manager '*' --only-owned --mode full helm upgrade shop shop
try helm install shop shop
try --fail-on delete helm uninstall shop
try helm rollback shop 9
try --detailed-exitcode kubectl apply --server-side -f rendered/release-2.yaml
try kubectl create -f rendered/release-1.yaml
try --fail-on delete kubectl delete -f rendered/release-1.yaml
try kubectl apply -f absent.yaml
try kubectl get pods
try --detailed-exitcode kapp delete -a absent
try --detailed-exitcode files rendered/release-1.yaml rendered/release-2.yaml -C 1 --color=always
try --detailed-exitcode --filter 'empty' --no-config files rendered/release-1.yaml rendered/release-2.yaml
try --fail-on scales-down files shop shop --set replicas=3 --release shop -n shop
try show saved.json -o markdown --max-size 4000 --fail-on delete
try show saved.json -o yaml --yaml-state predicted --detailed-exitcode
try show saved.json --raw-diff --no-color
try show release-2.yaml
try diff upgrade shop shop -f release-2.yaml --detailed-exitcode
try diff revision shop 1 1 --detailed-exitcode
try completion bash
try --version
try --no-such-option helm upgrade shop shop
