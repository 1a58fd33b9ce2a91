<root BTCPP_format="4">
  <BehaviorTree ID="Patrol">
    <ReactiveSequence>
      <BatteryOk charge="{charge}"/>
      <PublishVelocity linear_x="0.2"/>
      <Sleep msec="1500"/>
    </ReactiveSequence>
  </BehaviorTree>
</root>
