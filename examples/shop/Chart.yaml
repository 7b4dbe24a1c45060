apiVersion: v2
name: shop
description: A small web shop, for trying kplan
version: 1.0.0
