# Starts the gatun command on `jdk`. Sourced by the checkout's `gatun` and by the tarball's.

# A class archive that does not fit the JVM is merely ignored, but would be complained of on standard output.
java=("$jdk/bin/java" --enable-native-access=ALL-UNNAMED -XX:-UsePerfData '-Xlog:cds*=off,aot*=off')
vector=--add-modules=jdk.incubator.vector
main=dev.gatun.bench.Main

# use_jars DIRECTORY NAME...: sets `classpath`.
use_jars() {
  if [[ $1 == *:* ]]; then
    echo "gatun: Java cannot load classes from a path with a colon; move Gatun out of $1" >&2
    exit 1
  fi
  local name
  classpath=
  for name in "${@:2}"; do
    classpath+=${classpath:+:}$1/$name
  done
}

# Whether a launcher seems to have started this process.
is_rank() {
  local rank=${GATUN_RANK:-}${PMI_FD:-}${PMI_PORT:-}${PMI_RANK:-}${PMIX_RANK:-}${OMPI_COMM_WORLD_RANK:-}${RANK:-}
  rank+=${MV2_COMM_WORLD_RANK:-}${FLUX_TASK_RANK:-}${SLURM_STEP_ID:-}${ALPS_APP_PE:-}${PALS_RANKID:-}
  [[ -n $rank${JOB_COMPLETION_INDEX:-} ]]
}

# archive_classes ARCHIVES: archives the classes that a short job loads, which takes a third off the time to start one.
# Lists of those classes are kept in the working directory. The archives hold no compiled code and no profiles, and all
# works without them.
archive_classes() {
  if [[ ! -s rank.classes || ! -s launcher.classes ]]; then
    rm -f ./*.loaded
    env -i GATUN_JAVA_OPTS=-XX:DumpLoadedClassList=%p.loaded timeout 60 "${java[@]}" -cp "$classpath" \
      -XX:DumpLoadedClassList=launcher.classes "$main" bench osu_allreduce --sizes 8,1M -i 1 || return
    local loaded=(*.loaded)
    mv "${loaded[0]}" rank.classes
    rm -f ./*.loaded
  fi
  dump_archive launcher "$1" -XX:+AOTClassLinking &
  dump_archive rank "$1" "$vector" || true
  wait
}

# A JVM may crash on half an archive, such as a full disk leaves.
dump_archive() {
  local archive=$2/$1.jsa
  "${java[@]}" -Xshare:dump -cp "$classpath" "$3" "-XX:SharedClassListFile=$1.classes" "-XX:SharedArchiveFile=$archive" ||
    rm -f "$archive"
}

# run_command ARCHIVES ARGUMENT...
run_command() {
  local archives=$1 options
  shift
  read -ra options <<<"${GATUN_JAVA_OPTS:-}"
  java+=(-cp "$classpath")
  # Naming an archive that is not there would also turn off the JDK's own.
  local launcher_archive=() rank_archive=()
  if [[ -f $archives/launcher.jsa && -f $archives/rank.jsa ]]; then
    java+=("-Ddev.gatun.rankArchive=$archives/rank.jsa")
    launcher_archive=("-XX:SharedArchiveFile=$archives/launcher.jsa")
    rank_archive=("-XX:SharedArchiveFile=$archives/rank.jsa")
  fi

  # The JVM always warns about an incubator module, and starts slower with it, so only a JVM that computes gets it.
  local computing=("${java[@]}" "$vector" "${rank_archive[@]}" "${options[@]}" "$main" "$@")
  if [[ ${1:-} == info ]]; then
    { "${computing[@]}" 2>&1 >&3 | sed '/^WARNING: Using incubator modules/d' >&2; } 3>&1
  elif is_rank && [[ ${1:-} != run ]]; then
    exec "${computing[@]}"
  else
    exec "${java[@]}" "${launcher_archive[@]}" "$main" "$@"
  fi
}
