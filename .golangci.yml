version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    depguard:
      rules:
        atomics:
          files: ["**/engine/**", "**/shard/**", "**/ring/**", "**/approx/**", "!$test"]
          deny:
            - pkg: sync/atomic
              desc: use go.uber.org/atomic, which the test scheduler can step
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [unparam] # net/rpc dictates these methods' results
        source: '^func \(w \*Worker\) [A-Z]'

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
