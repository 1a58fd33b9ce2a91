<!-- (load ROBOT PARCEL ROOM): the simulated robot has no arm, so this only takes time. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Load">
    <Sleep msec="1500"/>
  </BehaviorTree>
</root>
