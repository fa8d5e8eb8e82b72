# The shortest programs that a suite could start, and so the guard's worst case.
set -e
for _ in $(seq 40); do
  folder=$(mktemp -d)
  git init -q -b main "$folder/a"
  cd "$folder/a"
  echo text >a
  git add a
  git -c user.name=test -c user.email=test@example.invalid -c maintenance.auto=false commit -qm one
  git clone -q . ../b
  cd /
  rm -rf "$folder"
done
