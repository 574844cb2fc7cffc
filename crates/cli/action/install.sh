#!/usr/bin/env bash
# Downloads this runner's binary from the release at $RELEASE, and names it in the step's `binary` output.
set -euo pipefail

fail() {
    echo "::error title=Plumbline::$1"
    exit 1
}

case "$RUNNER_OS $RUNNER_ARCH" in
    "Linux X64") target=x86_64-unknown-linux-gnu ;;
    "Linux ARM64") target=aarch64-unknown-linux-gnu ;;
    "macOS X64") target=x86_64-apple-darwin ;;
    "macOS ARM64") target=aarch64-apple-darwin ;;
    *) fail "There is no binary for $RUNNER_OS on $RUNNER_ARCH. Use a Linux or macOS runner." ;;
esac

archive=plumbline-$target.tar.gz
cd "$(mktemp -d "$RUNNER_TEMP/plumbline-XXXXXX")"
for file in "$archive" SHA256SUMS; do
    curl --fail --silent --show-error --location --retry 3 --output "$file" "$RELEASE/$file" ||
        fail "Could not download $RELEASE/$file. Run the job again, or build Plumbline and set the input \`binary\`."
done

digest=$(openssl dgst -sha256 -r "$archive")
grep --quiet --line-regexp --fixed-strings "${digest%% *}  $archive" SHA256SUMS ||
    fail "$archive does not match the release's checksum, so it was not run."

tar -xzf "$archive" plumbline
echo "binary=$PWD/plumbline" >>"$GITHUB_OUTPUT"
