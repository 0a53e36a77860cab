#!/bin/sh
# For your own CI: check the Verilog that you ship against its design, as written and after synthesis.
# Give junit/*.xml to the CI server. The job fails on a mismatch or a crash.
#
#   sh examples/verify_in_ci.sh model.json rtl/bitpond_core.v [data.csv]
set -eu
model=$1 verilog=$2
shift 2
for on in rtl ${ALSO_ON-netlist}; do
    bitpond verify "$model" "$@" --verilog "$verilog" --on "$on" --junit "junit/$on.xml"
done
