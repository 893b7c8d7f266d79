# Sourced by the scripts. Each function installs a pinned tool once, and prints its path.
tools=${XDG_CACHE_HOME:-$HOME/.cache}/skewlab/tools

go_tool() {
  local dir=$tools/${1##*/}-$2
  [ -x "$dir/${1##*/}" ] || GOBIN=$dir go install "$1@$2" >&2 || return
  echo "$dir/${1##*/}"
}

# python_env takes a requirements file, and prints a Python that has those packages.
python_env() {
  local dir conda version
  version=$(cat .python-version)
  dir=$tools/$(basename "$1" .txt)-$version
  if ! cmp -s "$1" "$dir/installed.txt" || [ ! -x "$dir/bin/python" ]; then
    rm -rf "$dir"
    if "python$version" -c 'import ensurepip' 2>/dev/null; then
      "python$version" -m venv "$dir" >&2 || return
    elif conda=$(command -v micromamba || command -v conda); then
      "$conda" create --yes --quiet --prefix "$dir" --override-channels --channel conda-forge "python=$version" pip >&2 || return
    else
      echo "This script needs Python $version with venv, or micromamba or conda." >&2
      return 1
    fi
    "$dir/bin/python" -m pip install --quiet --disable-pip-version-check -r "$1" >&2 || return
    cp "$1" "$dir/installed.txt"
  fi
  echo "$dir/bin/python"
}

# conda_tool takes a package of conda-forge as NAME=VERSION, and a program in it.
conda_tool() {
  local dir=$tools/${1/=/-} conda
  if [ ! -e "$dir/installed" ]; then
    conda=$(command -v micromamba || command -v conda) || { echo "Install $1, or micromamba or conda to fetch it." >&2 && return 1; }
    rm -rf "$dir"
    "$conda" create --yes --quiet --prefix "$dir" --override-channels --channel conda-forge "$1" >&2 || return
    touch "$dir/installed"
  fi
  echo "$dir/bin/$2"
}

# debian_tool takes a package of Debian, and a path in it. It only unpacks the package, so no service starts.
debian_tool() {
  local dir=$tools/$1
  [ -e "$dir/$2" ] || (mkdir -p "$dir" && cd "$dir" && apt-get download "$1" >&2 && dpkg -x ./*.deb .) || return
  echo "$dir/$2"
}

# maven_jars takes Maven coordinates, and prints their jars as a class path.
maven_jars() {
  local artifact name jar path="" mvn
  for artifact in "$@"; do
    name=${artifact#*:}
    jar=$tools/jars/${name/:/-}.jar
    if [ ! -e "$jar" ]; then
      mvn=$(command -v mvn || conda_tool maven=3.10 mvn) || return
      # Maven may need the certificates of the machine's own Java.
      env -u JAVA_HOME PATH="$PATH:$(dirname "$mvn")" "$mvn" --quiet --batch-mode org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy \
        "-Dartifact=$artifact" "-DoutputDirectory=$tools/jars/draft" >&2 || return
      mv "$tools/jars/draft/${jar##*/}" "$jar"
    fi
    path+=${path:+:}$jar
  done
  echo "$path"
}
