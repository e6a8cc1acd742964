#!/usr/bin/env bash
# Usage: packaging/dist.sh FOLDER VERSION OS/ARCH...
# Builds an archive for each target, a Debian package for each Linux one, and SHA256SUMS.
set -euo pipefail
umask 022

[[ $# -ge 3 ]] || { echo "usage: $0 FOLDER VERSION OS/ARCH..." >&2; exit 2; }
version=$2
[[ $version =~ ^[0-9][0-9A-Za-z.+-]*$ ]] || { echo "VERSION must be like 1.2.0, not \"$version\"" >&2; exit 2; }
mkdir -p "$1"
out=$(cd "$1" && pwd)
shift 2
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/made"

# place MODE FROM TO
place() { mkdir -p "$(dirname "$3")" && install -m "$1" "$2" "$3"; }

place_manual() {
	mkdir -p "$1/examples"
	cp -R README.md docs "$1"
	cp flows/examples/*.json "$1/examples"
	chmod -R u=rwX,go=rX "$1"
}

# debian_package BINARY ARCH
debian_package() {
	local root=$work/debian-$2 script
	place 755 "$1" "$root/usr/bin/pinflow"
	place 644 packaging/debian/pinflow.service "$root/usr/lib/systemd/system/pinflow.service"
	place 644 packaging/debian/pinflow.env "$root/usr/share/pinflow/pinflow.env"
	place 644 cli/completion/pinflow.bash "$root/usr/share/bash-completion/completions/pinflow"
	place 644 cli/completion/pinflow.zsh "$root/usr/share/zsh/vendor-completions/_pinflow"
	place 644 cli/completion/pinflow.fish "$root/usr/share/fish/vendor_completions.d/pinflow.fish"
	place_manual "$root/usr/share/doc/pinflow"
	for script in postinst prerm postrm; do
		place 755 "packaging/debian/$script" "$root/DEBIAN/$script"
	done
	# To dpkg, 1.2.0~rc1 comes before 1.2.0, and 1.2.0-rc1 after it.
	sed -e "s/@VERSION@/$(tr - '~' <<<"$version")/" -e "s/@ARCH@/$2/" -e "s/@SIZE@/$(du -sk "$root" | cut -f1)/" \
		packaging/debian/control >"$root/DEBIAN/control"
	dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "$work/made/pinflow_${version}_$2.deb" >/dev/null
}

for target in "$@"; do
	os=${target%/*} arch=${target#*/}
	name=pinflow_${version}_${os}_$arch
	echo "Building $name" >&2
	place_manual "$work/$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "-s -w -X pinflow/cli.release=$version" -o "$work/$name/" ./cmd/pinflow
	if [[ $os == windows ]]; then
		(cd "$work" && zip -qrX "made/$name.zip" "$name")
	else
		tar -C "$work" --owner=0 --group=0 --numeric-owner -czf "$work/made/$name.tar.gz" "$name"
	fi
	if [[ $os == linux ]]; then
		debian_package "$work/$name/pinflow" "$arch"
	fi
done

cd "$work/made"
sha256sum pinflow_* >SHA256SUMS
mv ./* "$out"
