#!/bin/sh
# Rebuild a shop's model from its latest order export, and write the tables for other systems.
#
#   pipelines/nightly.sh ORDERS FOLDER [flags for basket build]
#   pipelines/nightly.sh data/synthetic-orders.csv /var/tmp/shop
#
# FOLDER/model is what `basket serve` reads; a running service switches to the new version by itself.
# If the build fails, the previous model and tables stay, and the exit status is not 0.
#
# To run it at 03:30 each night from a checkout in ~/basket, add this line with `crontab -e`:
#
#   30 3 * * * $HOME/basket/pipelines/nightly.sh $HOME/orders.csv $HOME/shop >> $HOME/shop.log 2>&1
set -eu

if [ $# -lt 2 ]; then
    echo "usage: $0 ORDERS FOLDER [flags for basket build]" >&2
    exit 2
fi
orders=$1
folder=$2
shift 2

# cron's PATH is short, so look in the checkout's virtual environment and in pipx's folder as well.
PATH="$PATH:$(dirname "$0")/../.venv/bin:$HOME/.local/bin"

date
basket build "$orders" -o "$folder/model" "$@"

# Today's stock and prices, if the shop has put a file of them there.
if [ -f "$folder/stock.csv" ]; then
    basket merchandise feed "$folder/model" "$folder/stock.csv" --replace
fi

basket export "$folder/model" -o "$folder/tables" --format parquet
