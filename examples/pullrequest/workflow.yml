# Holds each pull request's chart against a capture of the cluster. Copy it to .github/workflows.
#
# Once:   openssl rand -hex 32 >podfit.key, and keep that as the secret PODFIT_KEY, not in the repository.
#         Set the variable PODFIT_REPOSITORY to your copy of podfit.
# Daily:  podfit capture --key-file podfit.key -o cluster.yaml, and commit the capture.
name: Would it run?
on: pull_request
permissions:
  contents: read
  security-events: write
jobs:
  podfit:
    runs-on: ubuntu-latest
    env:
      RELEASE: web
      NAMESPACE: shop
    steps:
    - uses: actions/checkout@v4
    - uses: actions/checkout@v4
      with:
        repository: ${{ vars.PODFIT_REPOSITORY }}
        path: podfit
    - uses: actions/setup-go@v5
      with:
        go-version-file: podfit/go.mod
        cache-dependency-path: podfit/go.sum
    - name: Install podfit
      run: go install -C podfit ./cmd/podfit
    - name: Render the chart
      run: helm template "$RELEASE" chart --namespace "$NAMESPACE" --is-upgrade >release.yaml
    - name: Simulate the upgrade
      shell: bash
      env:
        PODFIT_KEY: ${{ secrets.PODFIT_KEY }}
      run: |
        report() {
          podfit explain -s cluster.yaml --key-file <(printf %s "$PODFIT_KEY") -f release.yaml --values chart/values.yaml \
            --namespace "$NAMESPACE" --helm-release "$RELEASE" --new-only "$@"
        }
        # Exit status 1 is an answer, and fails the job at the last line.
        report -o markdown >>"$GITHUB_STEP_SUMMARY" || (($? == 1))
        report -o sarif >podfit.sarif || (($? == 1))
        report -o github --strict
    - uses: github/codeql-action/upload-sarif@v3
      if: ${{ !cancelled() && hashFiles('podfit.sarif') != '' }}
      with:
        sarif_file: podfit.sarif
