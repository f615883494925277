# MariaDB, under MySQL's names: Debian has no MySQL.
. /opt/holdfire/root.sh
take /usr/bin/{bash,mariadb,mariadb-admin,mariadb-dump,mariadb-install-db,my_print_defaults} /usr/sbin/mariadbd
take /usr/share/mariadb/{*.sql,charsets,english}
ln -s mariadbd "$root/usr/sbin/mysqld"
ln -s mariadb "$root/usr/bin/mysql"
for tool in admin dump; do ln -s "mariadb-$tool" "$root/usr/bin/mysql$tool"; done
add_user mysql 999 999 /var/lib/mysql
install -d -o 999 -g 999 -m 1777 "$root"/{var/lib/mysql,run/mysqld}
mkdir -p "$root"/{docker-entrypoint-initdb.d,etc/mysql/conf.d}
place my.cnf /etc/my.cnf 644
place entrypoint.sh /usr/local/bin/docker-entrypoint.sh
pack
