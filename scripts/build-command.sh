# Sourced by `gatun`, in a subshell, to fill $build. The file $build/jars comes last, and marks it complete.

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
if ! JAVA_HOME=$jdk mvn -B -q -Dmaven.test.skip package >"$builds/log" 2>&1; then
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
jars=("$root"/bench/target/bench-*.jar "${jars[@]}")
cp "${jars[@]}" "$build"
use_jars "${jars[@]##*/}"

# Archives of the classes that a short job loads take a third off the time to start one. They hold no compiled code and
# no profiles, and all works without them.
archive_classes() {
  if [[ ! -s rank.classes || ! -s launcher.classes ]]; then
    env -i GATUN_JAVA_OPTS=-XX:DumpLoadedClassList=%p.loaded timeout 60 \
      "${java[@]}" -XX:DumpLoadedClassList=launcher.classes -cp "$classpath" "$main" bench osu_allreduce --sizes 8,1M -i 1 || return
    local loaded=(*.loaded)
    mv "${loaded[0]}" rank.classes
  fi
  local dump=("${java[@]}" -Xshare:dump -cp "$classpath")
  "${dump[@]}" -XX:+AOTClassLinking -XX:SharedClassListFile=launcher.classes "-XX:SharedArchiveFile=$build/launcher.jsa" &
  "${dump[@]}" "$vector" -XX:SharedClassListFile=rank.classes "-XX:SharedArchiveFile=$build/rank.jsa"
  wait
}
archive_classes >>log 2>&1 || true
rm -f ./*.loaded

printf '%s\n' "${jars[@]##*/}" >"$build/jars.new"
mv "$build/jars.new" "$build/jars"
