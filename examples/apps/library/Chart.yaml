apiVersion: v2
name: library
description: Five small services, to try `holdfire init --from` on
version: 1.0.0
