#!/bin/bash
# Before the server's first start: makes the data folder, the accounts and the database that the environment asks for.
set -e
[[ ${1:-} != -* ]] || set -- mysqld "$@"
data=/var/lib/mysql
[[ $1 == mysqld && ! -d $data/mysql ]] || exec "$@"

if [[ -z $MYSQL_ROOT_PASSWORD$MYSQL_ALLOW_EMPTY_PASSWORD$MYSQL_RANDOM_ROOT_PASSWORD ]]; then
  echo 'A new database needs MYSQL_ROOT_PASSWORD, MYSQL_ALLOW_EMPTY_PASSWORD or MYSQL_RANDOM_ROOT_PASSWORD.' >&2
  exit 1
fi
if [[ -n $MYSQL_RANDOM_ROOT_PASSWORD ]]; then
  MYSQL_ROOT_PASSWORD=$(head -c 24 /dev/urandom | base64)
  echo "GENERATED ROOT PASSWORD: $MYSQL_ROOT_PASSWORD"
fi

quoted() {
  local text=${1//\\/\\\\}
  echo "'${text//\'/\'\'}'"
}

accounts() {
  local root user
  root="root@$(quoted "${MYSQL_ROOT_HOST:-%}")" user="$(quoted "$MYSQL_USER")@'%'"
  echo "SET PASSWORD FOR root@localhost = PASSWORD($(quoted "$MYSQL_ROOT_PASSWORD"));"
  echo "DROP USER IF EXISTS root@'127.0.0.1', root@'::1', root@$(quoted "$HOSTNAME");"
  echo "GRANT ALL ON *.* TO $root IDENTIFIED BY $(quoted "$MYSQL_ROOT_PASSWORD") WITH GRANT OPTION;"
  [[ -z $MYSQL_DATABASE ]] || echo "CREATE DATABASE \`$MYSQL_DATABASE\`;"
  [[ -n $MYSQL_USER && -n $MYSQL_PASSWORD ]] || return 0
  echo "CREATE USER $user IDENTIFIED BY $(quoted "$MYSQL_PASSWORD");"
  [[ -z $MYSQL_DATABASE ]] || echo "GRANT ALL ON \`$MYSQL_DATABASE\`.* TO $user;"
}

as_root() { MYSQL_PWD=$MYSQL_ROOT_PASSWORD mysql -u root ${MYSQL_DATABASE:+"$MYSQL_DATABASE"}; }

mariadb-install-db --datadir=$data --auth-root-authentication-method=normal --skip-test-db --force >/dev/null
"$@" --skip-networking &
until mysqladmin ping >/dev/null 2>&1; do
  kill -0 $!
  sleep 0.2
done
accounts | mysql -u root
server=$!
for file in /docker-entrypoint-initdb.d/*; do
  case $file in
    *.sh) . "$file" ;;
    *.sql) as_root <"$file" ;;
    *.sql.gz) zcat "$file" | as_root ;;
  esac
done
kill $server
wait $server
exec "$@"
