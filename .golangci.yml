version: "2"

run:
  build-tags: [openblas, cluster]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - copyloopvar
    - errorlint
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usetesting
  settings:
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: unused-parameter
    staticcheck:
      # !(x <= limit) is how a comparison is made to fail on NaN, so no De Morgan.
      checks: [all, -QF1001, -QF1008, -ST1000, -ST1003]
  exclusions:
    presets: [std-error-handling]
    rules:
      # gonum documents the routines that these methods override.
      - path: internal/backend/adapter/
        text: exported method (BLAS|LAPACK)\.

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
