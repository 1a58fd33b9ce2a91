#!/usr/bin/env bash
# `tickwood schema` is a valid XML schema. It accepts the example trees, and rejects mistakes.
set -euo pipefail
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

# usage: accepts TREE [OPTION…]
accepts() {
    "$TICKWOOD" schema "$@" >"$out/schema.xsd"
    xmllint --noout --schema "$out/schema.xsd" "$1"
}

accepts examples/ros-leaves/climb.xml --ros-nodes examples/ros-leaves/nodes.yaml
accepts examples/verify/patrol.xml
for distro in jazzy kilted lyrical; do accepts examples/nav2/navigate.xml --distro "$distro"; done
# Names that a schema cannot declare must not spoil the rest of it.
cat >"$out/odd.xml" <<'XML'
<root BTCPP_format="4"><TreeNodesModel><Action ID="Grip">
  <input_port name="delay_µs"/><input_port name="xmlns"/><input_port name="größe">&lt;/xs:annotation></input_port>
</Action></TreeNodesModel><BehaviorTree ID="Main"><Grip größe="1"/></BehaviorTree></root>
XML
accepts "$out/odd.xml"
"$TICKWOOD" new "$out/new" >/dev/null
accepts "$out/new/tree/main.xml" --distro humble

# usage: exits STATUS NODES, where xmllint's status 3 means that the file is invalid.
exits() {
    local status=0
    echo "<root BTCPP_format='4'><BehaviorTree>$2</BehaviorTree></root>" |
        xmllint --noout --schema "$out/schema.xsd" - || status=$?
    [ "$status" = "$1" ]
}

exits 0 '<Inverter name="a" _skipIf="b"><Sleep msec="{c}"> </Sleep></Inverter>'
exits 3 '<Slep msec="1"/>'
exits 3 '<Sleep mesc="1"/>'
exits 3 '<Sleep msec="1"><AlwaysSuccess/></Sleep>'
exits 3 '<Inverter><AlwaysSuccess/><AlwaysSuccess/></Inverter>'
exits 3 '<Sequence/>'
