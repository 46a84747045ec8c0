# Sourced by `gatun`, in a subshell, to fill $build. The file $build/jars comes last, and marks it complete.

shopt -s extglob

fail() {
  echo "gatun: $*"
  exit 1
}

mkdir -p "$builds" && exec {lock}>"$builds/lock" || fail "cannot write to $builds; run gatun once as its owner"
flock "$lock"
[[ ! -f $build/jars ]] || exit 0

command -v mvn >/dev/null || fail "the first run builds the project, which needs Maven. Install it, or put mvn on PATH."
echo "gatun: building"
cd "$root"
if ! JAVA_HOME=$jdk mvn -B -q -Dmaven.test.skip -DskipTarball -pl bench -am package >"$builds/log" 2>&1; then
  cat "$builds/log"
  fail "the build failed"
fi

# A running job may still need the jars of an earlier build, but not its archives.
cd "$builds"
rm -f ./*/*.jsa
find . -mindepth 1 -maxdepth 1 \( -type d -mtime +7 -o -name '*.classes' -mtime +0 \) -exec rm -rf {} +

rm -rf "$build"
mkdir "$build"
IFS=: read -ra jars <<<"$(<"$root/bench/target/runtime-classpath")"
jars=("$root"/bench/target/bench-!(*-sources|*-javadoc).jar "${jars[@]}")
cp "${jars[@]}" "$build"
use_jars "$build" "${jars[@]##*/}"
archive_classes "$build" >>log 2>&1 || true

printf '%s\n' "${jars[@]##*/}" >"$build/jars.new"
mv "$build/jars.new" "$build/jars"
