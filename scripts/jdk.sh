# Sourced by the project's scripts.

# Sets `jdk` to the first JDK 25 or later among JAVA_HOME, PATH and the usual install directories.
# Reads each candidate's release file, because asking `java` would cost a JVM start.
find_jdk() {
  local on_path line
  is_recent_jdk() {
    [[ -x $1/bin/javac && -r $1/release ]] || return 1
    while IFS= read -r line; do
      [[ $line =~ ^JAVA_VERSION=\"([0-9]+) ]] && ((BASH_REMATCH[1] >= 25)) && jdk=$1 && return 0
    done <"$1/release"
    return 1
  }
  [[ -n ${JAVA_HOME:-} ]] && is_recent_jdk "$JAVA_HOME" && return 0
  if on_path=$(command -v javac); then
    on_path=$(readlink -f "$on_path")
    is_recent_jdk "${on_path%/bin/javac}" && return 0
  fi
  local home
  for home in /usr/lib/jvm/* /usr/lib64/jvm/* /usr/java/* /opt/java/* /opt/*jdk* "${CONDA_PREFIX:-/usr}"/lib/jvm \
    "${HOME:-/}"/{.sdkman/candidates/java,.jdks,.asdf/installs/java,.local/share/mise/installs/java}/*; do
    is_recent_jdk "$home" && return 0
  done
  return 1
}

require_jdk() {
  find_jdk && return 0
  echo "gatun: found no JDK 25 or later. Install one, or point JAVA_HOME at it." >&2
  exit 1
}
