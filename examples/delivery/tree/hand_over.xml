<!-- (hand_over ROBOT PARCEL ROOM): the simulated robot has no arm, so this only takes time. -->
<root BTCPP_format="4">
  <BehaviorTree ID="HandOver">
    <Sleep msec="2500"/>
  </BehaviorTree>
</root>
