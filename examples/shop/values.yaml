image: registry.example/shop:1.4.0
replicas: 2
logLevel: info
databasePassword: example-only-first
metrics: false
debugService: true
