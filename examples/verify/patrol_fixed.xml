<!-- Patrols, and docks when the battery is low. The patrol is halted before docking starts. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Guard">
    <RetryUntilSuccessful num_attempts="-1">
      <Sequence>
        <Fallback>
          <Condition ID="BatteryOk"/>
          <Action ID="Dock"/>
        </Fallback>
        <ReactiveSequence>
          <Condition ID="BatteryOk"/>
          <Action ID="Patrol"/>
        </ReactiveSequence>
      </Sequence>
    </RetryUntilSuccessful>
  </BehaviorTree>
</root>
