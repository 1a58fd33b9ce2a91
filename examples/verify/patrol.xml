<!-- Patrols, and docks when the battery is low. It has a bug: see docs/verify.md. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Guard">
    <ReactiveSequence>
      <Fallback>
        <Condition ID="BatteryOk"/>
        <Action ID="Dock"/>
      </Fallback>
      <Action ID="Patrol"/>
    </ReactiveSequence>
  </BehaviorTree>
</root>
