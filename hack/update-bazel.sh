#!/bin/sh
cd "$(dirname "$0")/.." && exec python3 hack/dev.py -s kubewright -- build-files "$@"
