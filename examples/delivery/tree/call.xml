<!-- (call ROOM): the simulated robot has no telephone, so this only takes time. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Call">
    <Sleep msec="5000"/>
  </BehaviorTree>
</root>
