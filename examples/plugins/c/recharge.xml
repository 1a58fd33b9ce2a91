<root BTCPP_format="4">
  <BehaviorTree ID="Main">
    <Sequence>
      <Script code="charge := 0.1"/>
      <Fallback>
        <BatteryOk level="{charge}"/>
        <Recharge msec="300" level="{charge}"/>
      </Fallback>
      <BatteryOk level="{charge}" at_least="0.9"/>
    </Sequence>
  </BehaviorTree>
</root>
