# Every rule that matches a request applies to it. List the narrowest first.
exempt:
  - path: /healthz
  - address: 10.0.0.0/8

rules:
  - name: login
    match: {method: POST, path: /login}
    limit: 5/m sliding-log

  - name: api
    match:
      path: /v1/*
    key: header:X-API-Key
    limit: 100/m
    plans:
      pro:
        limit: 1000/m
        keys: [key-of-acme, key-of-globex]
    overrides:
      key-of-a-scraper: 10/m

  # A client can make up API keys, so it also has a limit by address.
  - name: client
    limit: 20/s burst=100

  - name: everyone
    key: global
    limit: 5000/s
    shadow: true
