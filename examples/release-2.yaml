# The values of the upgrade that `npm start` plans.
image: registry.example/shop:1.5.0
logLevel: warn
databasePassword: example-only-second
metrics: true
debugService: false
