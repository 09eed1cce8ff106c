"""Captioning, training and the labelled scene, on the running nodes."""

import numpy as np
from action_msgs.msg import GoalStatus
from scenes import attention_command, captioned_rooms, on, room
from sensor_msgs.msg import Image
from system import System, ThreadSafeActionClient, camera, result_of, ros_image, wait_for
from task_attention.action import LearnWords
from task_attention.msg import Annotation

BALL = (40, 165, 50, 50)


def test_caption_train_annotate_and_find(node, tmp_path):
    shown = ros_image(room(99, ["floor", "wall"], ball=BALL))
    with (
        System(node, tmp_path, f"memory:={tmp_path}/memory", "profile:=lite") as system,
        camera(node, system.camera_topic, shown),
    ):
        trainer, progress = ThreadSafeActionClient(node, LearnWords, f"{system.ready().namespace}/learn_words"), []
        assert trainer.wait_for_server(60)

        def start():
            return result_of(
                trainer.send_goal_async(LearnWords.Goal(), lambda one: progress.append(one.feedback.progress))
            )

        assert "fewer than two words" in result_of(start().get_result_async()).result.message
        system.next_detections(lambda message: True)
        assert attention_command("caption", "Floor", "wall", "ball", "--namespace", system.namespace).stdout[0] == "1"
        for image, words in captioned_rooms():
            assert system.call("caption", words=words, image=ros_image(image)).success

        first, waiting = start(), start()
        result_of(waiting.cancel_goal_async())
        assert result_of(first.get_result_async()).result.words == ["ball", "door", "floor", "wall"]
        assert result_of(waiting.get_result_async()).status == GoalStatus.STATUS_CANCELED
        wait_for(lambda: max(progress) == 1)
        assert min(progress) < 0.5

        assert on(system.find("ball", timeout=60.0).found[0], BALL)
        labelled, overlays = system.listen(Annotation, "annotation"), system.listen(Image, "annotation_overlay")
        scene = wait_for(lambda: overlays and labelled)[0]
        labels = np.reshape(scene.labels, (scene.rows, scene.columns))
        assert (scene.header.frame_id, scene.words[labels[190 // 16, 65 // 16]]) == ("eye", "ball")
        assert len(scene.probabilities) == labels.size * 4
    assert "Traceback" not in system.log
