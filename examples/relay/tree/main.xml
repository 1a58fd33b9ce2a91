<?xml version="1.0" encoding="UTF-8"?>
<!-- A relay round: carry three balls from rack to goal, pass the gate, circle the pylon, go home. -->
<root BTCPP_format="4" main_tree_to_execute="Relay">
  <BehaviorTree ID="Relay">
    <Sequence name="round">
      <WaitStart/>
      <Script code="score := 0"/>
      <SubTree ID="Deliver" name="first ball" to_rack="0" to_goal="1" score="{score}"/>
      <SubTree ID="Deliver" name="second ball" to_rack="2" to_goal="3" score="{score}"/>
      <SubTree ID="Deliver" name="third ball" to_rack="4" to_goal="5" score="{score}"/>
      <FollowPath name="line up" path_index="6"/>

      <!-- The gate may be shut. The timeout cancels the goal; the robot backs off and tries again. -->
      <RetryUntilSuccessful name="gate" num_attempts="3">
        <Fallback>
          <Timeout msec="3500">
            <FollowPath name="through the gate" path_index="7"/>
          </Timeout>
          <ForceFailure>
            <FollowPath name="back off" path_index="8"/>
          </ForceFailure>
        </Fallback>
      </RetryUntilSuccessful>

      <FollowPath name="round the pylon" path_index="9"/>
      <FollowPath name="to the button" path_index="10"/>
      <FollowPath name="home" path_index="11"/>
    </Sequence>
  </BehaviorTree>

  <BehaviorTree ID="Deliver">
    <Sequence>
      <FollowPath name="to the rack" path_index="{to_rack}"/>
      <Sleep name="pick up" msec="300"/>
      <FollowPath name="to the goal" path_index="{to_goal}"/>
      <Script code="score += 1"/>
    </Sequence>
  </BehaviorTree>

  <TreeNodesModel>
    <Action ID="FollowPath">
      <input_port name="path_index" type="int">The path to drive</input_port>
    </Action>
    <Action ID="WaitStart"/>
  </TreeNodesModel>
</root>
