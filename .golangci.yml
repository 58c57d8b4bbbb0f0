version: "2"

run:
  build-tags: [controlplane, helm]

linters:
  default: standard
  enable:
  - bidichk
  - bodyclose
  - copyloopvar
  - durationcheck
  - errorlint
  - makezero
  - nilnesserr
  - nolintlint
  - unconvert
  - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
