# Copy to .github/workflows/ in the repository of your scheme. It runs the nightly suite on virtual
# boards, and holds it against a committed baseline.json. See docs/nightly.md.
name: Nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  lab:
    # A fixed image keeps the compilers, and so the conditions, those of the baseline.
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    env:
      HOPELAB_BENCH_NAME: github-actions
      # From the top of your repository. Add --marks FILE if the folder needs one.
      OPTIONS: --scheme path/to/your-scheme
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          submodules: recursive

      - name: Install hopelab
        env:
          LAB_URL: ${{ vars.HOPELAB_GIT_URL }}
          # A fixed commit, since a newer lab may need a new baseline.
          LAB_COMMIT: ${{ vars.HOPELAB_COMMIT }}
        run: |
          lab=$RUNNER_TEMP/hopelab
          git clone --quiet -- "${LAB_URL:?set the variable HOPELAB_GIT_URL}" "$lab"
          git -C "$lab" checkout --quiet "${LAB_COMMIT:?set the variable HOPELAB_COMMIT}"
          make -C "$lab" setup
          echo "$lab/.venv/bin" >> "$GITHUB_PATH"

      - name: Run the suite
        env:
          HOPELAB_UPLOAD_URL: ${{ vars.HOPELAB_UPLOAD_URL }}
          HOPELAB_UPLOAD_TOKEN: ${{ secrets.HOPELAB_UPLOAD_TOKEN }}
        run: |
          read -ra options <<< "$OPTIONS"
          if [ -f baseline.json ]; then
            hopelab run --suite nightly "${options[@]}" --baseline baseline.json
          else
            hopelab run --suite nightly "${options[@]}"
            echo "::error::No baseline.json. Import this job's run.json, accept it, and commit the file."
            exit 3
          fi

      - name: Write the reports
        if: ${{ !cancelled() }}
        run: |
          hopelab export >> "$GITHUB_STEP_SUMMARY"
          hopelab export -o build/nightly/report.html -o build/nightly/junit.xml -o build/nightly/run.json

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: hopelab-nightly
          path: build/nightly
