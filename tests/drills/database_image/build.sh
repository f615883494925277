ln -s /usr/lib/postgresql/*/bin/* /usr/local/bin/
