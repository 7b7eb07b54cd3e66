# Settings of the Tideweir daemon; /usr/share/doc/tideweir/docs/operations.md lists them all.
# After a change: systemctl restart tideweir

# The API and the console. They have no TLS.
# listen: "127.0.0.1:7780"

# Without this, the daemon runs a private Redis, on loopback, in /var/lib/tideweir.
# redis_url: "redis://tideweir:PASSWORD@HOST:6379"
# edge_redis_url: "redis://tideweir-edge:ANOTHER_PASSWORD@HOST:6379"

# Admits Nginx nodes on other hosts to the private Redis, over TLS. See redis.md.
# redis_listen: "THIS_HOST:7782"
